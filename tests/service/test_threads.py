import threading

from service.threads import warm_pool


def test_one_thread_warms_alone_before_every_other_does():
    """Two first calls to OpenVINO at once can deadlock."""
    warmed = []
    with warm_pool("test", 3, lambda: warmed.append(threading.get_ident())):
        assert warmed[0] == threading.get_ident()
        assert len(set(warmed)) == 4
