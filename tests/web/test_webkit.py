"""The page on stand-ins that behave as WebKit and phones are documented to."""

import pytest
from playwright.sync_api import expect

from tests.web.kit import Script, go, press, wait_for

LEFT = {"x": 0.05, "y": 0.4, "width": 0.2, "height": 0.2}

# Every voice is the default, a phrase right after `cancel()` is lost, and nothing is said until one came from a press.
SPEECH = """
Object.defineProperty(Navigator.prototype, "vendor", { value: "Apple Computer, Inc." });
const voice = (name, lang, voiceURI, localService = true) => ({ name, lang, voiceURI, localService, default: true });
window.voices = [
  voice("Cloud", "en-US", "remote", false),
  voice("Bells", "en-US", "com.apple.speech.synthesis.voice.Bells"),
  voice("Karen", "en-AU", "com.apple.voice.compact.en-AU.Karen"),
  voice("Samantha", "en-US", "com.apple.voice.compact.en-US.Samantha"),
  voice("Anna", "de-DE", "com.apple.voice.compact.de-DE.Anna"),
];
window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
window.uttered = [];
window.speaking = [];
let cancelledAt = -Infinity, unlocked = false;
speechSynthesis.cancel = () => {
  cancelledAt = performance.now();
  speaking.splice(0).forEach((one) => one.onerror?.({ error: "canceled" }));
};
speechSynthesis.speak = (one) => {
  unlocked ||= window.event?.type === "click";
  if (!unlocked || !one.text || performance.now() - cancelledAt < 50) return;
  speaking.push(one);
  uttered.push([one.voice.name, one.text, one.rate]);
};
"""


def speech(page):
    page.add_init_script(SPEECH)


def uttered(page, text):
    wait_for(page, lambda: any(text == one[1] for one in page.evaluate("uttered")))
    return page.evaluate("uttered.at(-1)")


def test_a_plain_local_voice_speaks_and_no_phrase_is_lost_to_a_cancel(visit, server, user, hear):
    page = visit(server, user, prepare=speech, locale="en-US")
    press(page, "Say again")
    assert uttered(page, "The camera is off")[0] == "Samantha"
    press(page, "Read it to me")
    words = "Start the camera, or check a photo, and press Read it to me again"
    uttered(page, words)
    assert "The camera is off" not in page.evaluate("heard")

    page.evaluate("speechSynthesis.cancel()")  # As the system does for a call.
    hear(page, words)

    go(page, "Settings")
    page.get_by_label("Speed of speech").fill("2.5")
    assert uttered(page, "keys, left, low")[2] == pytest.approx(2)
    page.get_by_label("Speak with this device's voice").uncheck()
    page.get_by_label("Speed of speech").fill("1")
    hear(page, "keys, left, low")


def test_the_voice_is_one_of_the_language_or_else_the_screen_reader(visit, server, user, hear):
    german = visit(server, user, prepare=speech, locale="de-AT")
    press(german, "Noch einmal")
    assert uttered(german, "Die Kamera ist aus")[0] == "Anna"
    french = visit(server, user, prepare=speech, locale="fr")
    press(french, "Répéter")
    hear(french, "La caméra est éteinte")


def test_the_screen_reader_is_told_only_after_the_focus_has_moved(visit, server, user, photos, hear):
    server.teach(user, "bag", photos[0][0])
    page = visit(server, user)
    go(page, "My things")
    press(page, "Delete bag")
    page.evaluate("addEventListener('focusin', ({ target }) => heard.push(`focus on ${target.textContent}`))")
    press(page, "Delete")
    hear(page, "Deleted bag.")
    page.wait_for_timeout(500)
    assert page.evaluate("heard")[-2:] == ["focus on My things", "Deleted bag."]


@pytest.mark.parametrize(
    ("interrupt", "resume"),
    [
        ("Object.defineProperty(track, 'muted', { value: true, configurable: true })", "delete track.muted"),
        ("video.play = async () => {}; video.pause()", "delete video.play"),
    ],
    ids=["muted", "frozen"],
)
def test_an_interrupted_camera_is_announced_and_sound_comes_back_with_it(
    visit, server, user, photos, hear, interrupt, resume
):
    server.teach(user, "cup", photos[0][0])
    page = visit(server, user, prepare=Script(LEFT))
    page.evaluate(
        "() => { window.AudioContext = class extends AudioContext { constructor() { window.audio = super(); } }; }"
    )
    page.get_by_label("Look for").select_option(label="cup")
    press(page, "Start camera")
    hear(page, "cup, left")
    parts = "const video = document.getElementById('look-video'), [track] = video.srcObject.getTracks();"
    page.evaluate(f"() => {{ {parts} {interrupt}; heard.length = 0; }}")
    hear(page, "The camera is paused. Waiting for it")
    page.evaluate("async () => { await audio.suspend(); beeps.length = heard.length = 0; }")
    page.wait_for_timeout(1000)
    assert page.evaluate("beeps") == []
    page.evaluate(f"() => {{ {parts} {resume}; }}")
    hear(page, "cup, left")
    wait_for(page, lambda: page.evaluate("beeps"))


@pytest.mark.parametrize(("label", "opened"), [("Wide", {"exact": "new-id"}), ("Gone", "environment")])
def test_a_chosen_camera_is_found_by_name_once_its_id_has_changed(visit, server, user, hear, label, opened):
    page = visit(server, user)
    page.evaluate(
        """(label) => {
            localStorage["whatsit.preferences"] = JSON.stringify({ cameraChoice: { id: "old-id", label } });
            const devices = navigator.mediaDevices, real = devices.getUserMedia.bind(devices);
            devices.enumerateDevices = async () => [{ kind: "videoinput", label: "Wide", deviceId: "new-id" }];
            devices.getUserMedia = async ({ video }) => {
                if (video.deviceId?.exact === "old-id") throw new OverconstrainedError("deviceId");
                window.opened = video.deviceId ?? video.facingMode;
                return real({ video: true });
            };
        }""",
        label,
    )
    press(page, "Start camera")
    hear(page, "Nothing of yours in view")
    assert page.evaluate("opened") == opened


def test_a_sign_in_outlasts_the_storage_but_not_signing_out(visit, server, user):
    page = visit(server, token=server.token(user)["token"])
    wait_for(page, page.context.cookies)
    (cookie,) = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"], cookie["path"]) == (True, "Strict", "/session")
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.locator("#who-name")).to_have_text(user)
    go(page, "Settings")
    press(page, "Sign out on this device")
    wait_for(page, lambda: not page.context.cookies())
    assert visit(server, user).context.cookies() == []  # The operator's key is never put in one.


def test_it_can_be_installed(visit, server, user):
    session = (page := visit(server, user)).context.new_cdp_session(page)
    manifest = session.send("Page.getAppManifest")
    assert manifest["errors"] == [] and manifest["manifest"]["startUrl"] == f"{server.url}/"
    assert {one["errorId"] for one in session.send("Page.getInstallabilityErrors")["installabilityErrors"]} <= {
        "in-incognito"
    }
