from hypothesis import given
from hypothesis import strategies as st

from whatsit.service.api.mailbox import Mailbox


@given(st.lists(st.sampled_from(["frame", "take", "reset", "pause"]), max_size=40))
def test_the_newest_frame_wins_and_no_reset_is_lost(events):
    mailbox, now, sent, answered = Mailbox(), 0.0, 0, -1
    breaks = {0}  # The numbers of frames that begin a new window.
    for event in events:
        if event == "frame":
            mailbox.put(b"%d" % sent, now)
            sent += 1
        elif event == "take" and mailbox.waiting:
            frame = mailbox.take()
            assert (frame.number, frame.data) == (sent - 1, b"%d" % (sent - 1))
            assert frame.dropped == frame.number - answered - 1
            assert frame.fresh == any(answered < number <= frame.number for number in breaks)
            answered = frame.number
        elif event == "reset":
            mailbox.reset()
            breaks.add(sent)
        elif event == "pause":
            now += 2
            breaks.add(sent)
