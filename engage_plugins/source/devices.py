"""A camera or the screen, through FFmpeg's devices."""

import os
import platform

from engage_fw import ConfigError, Feed, FeedRequest

# Raw frames of a screen are large, and four a second do for yawns and blinks. The least probe
# size spares the seconds that FFmpeg would spend on guessing that rate.
SCREEN_OPTIONS = {"framerate": "4", "probesize": "32"}


def _device(request: FeedRequest) -> str:
    return request.address.partition(":")[2]


def camera(request: FeedRequest) -> Feed:
    """`camera`, or `camera:DEVICE`."""
    device, system = _device(request), platform.system()
    advice = "check that it is connected, and that no other program is using it"
    if system == "Darwin":
        options = {"framerate": "30"}  # few cameras offer FFmpeg's default of 29.97
        return Feed("camera", device or "0", format="avfoundation", options=options, advice=advice)
    if system == "Windows":
        if not device:
            raise ConfigError('name the camera, as in "camera:OBS Virtual Camera"')
        return Feed("camera", f"video={device}", format="dshow", advice=advice)
    return Feed("camera", device or "/dev/video0", format="v4l2", advice=advice)


def screen(request: FeedRequest) -> Feed:
    """`screen`, or `screen:DEVICE`."""
    format_name, default, advice = {
        "Darwin": ("avfoundation", "Capture screen 0", "allow the terminal to record the screen"),
        "Windows": ("gdigrab", "desktop", "name a window as screen:title=TITLE"),
    }.get(platform.system(), ("x11grab", os.environ.get("DISPLAY"), "under Wayland, use OBS"))
    if not (device := _device(request) or default):
        raise ConfigError("there is no X display to capture; under Wayland, use OBS")
    return Feed("screen", device, format=format_name, options=SCREEN_OPTIONS, advice=advice)
