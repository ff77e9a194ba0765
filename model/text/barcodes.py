"""The barcodes that say which product a thing is. Those that change from one pack to the next are left out."""

import re

import cv2
import zxingcpp
from zxingcpp import BarcodeFormat

from whatsit.model.box import Box
from whatsit.model.picture import Picture
from whatsit.model.text.line import Code

ITEM_NUMBER = re.compile(r"(?:\(01\)|^https?://.*/01/)(\d{14})")
"""In GS1 data or a GS1 link, where it stands beside a batch, a date and a serial number."""
SHOPS_OWN = re.compile(r"0(0[24]|2)|000000[02]")
"""The starts of the 14-digit numbers that GS1 leaves to shops, for price tags and weighed goods."""
PHARMACY = (BarcodeFormat.PZN, BarcodeFormat.Code32)


def read_codes(picture: Picture, region: Box) -> list[Code]:
    rows, columns = region.slices(picture.shape)
    codes = []
    for found in zxingcpp.read_barcodes(cv2.cvtColor(picture[rows, columns], cv2.COLOR_RGB2GRAY)):
        first, last = found.position.top_left, found.position.bottom_right
        centre = complex(first.x + last.x, first.y + last.y) / 2 + complex(columns.start, rows.start)
        if found.symbology == BarcodeFormat.EANUPC:
            if not SHOPS_OWN.match(number := found.text.zfill(14)):
                codes.append(Code("product", number, centre))
        elif item := ITEM_NUMBER.search(found.text):
            codes.append(Code("product", item[1], centre))
        elif found.format in PHARMACY or found.symbology == BarcodeFormat.QRCode:
            codes.append(Code(found.symbology.name, found.text, centre))
    return codes
