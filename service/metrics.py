"""Prometheus metrics. No label holds anything of a user's."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.005, 0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.6, 1.2, 2.5, 5, 10, 30, 120)

REQUESTS = Counter("whatsit_requests", "HTTP requests answered.", ["method", "route", "status"])
REQUEST_SECONDS = Histogram("whatsit_request_seconds", "Time to answer a request.", ["route"], buckets=_SECONDS)
IN_FLIGHT = Gauge("whatsit_in_flight", "Streams, uploads and requests under way.", ["kind"])
FRAME_SECONDS = Histogram("whatsit_frame_seconds", "Time from a frame's arrival to its reply.", buckets=_SECONDS)
FRAMES_DROPPED = Counter("whatsit_frames_dropped", "Stream frames skipped for a newer one.")
ENCODED = Counter("whatsit_reencoded", "Objects and corrections whose features were rebuilt from kept frames.")
CACHE_BYTES = Gauge("whatsit_cache_bytes", "Memory held for the users who were served last.")
