"""HTTP, WebSocket, storage, the web page and the command line."""
