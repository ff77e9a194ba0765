"""HTTP and the WebSocket. A route parses, calls one function and returns."""
