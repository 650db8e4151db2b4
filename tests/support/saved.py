"""Reads what a browser saved or printed."""

import io
import unicodedata

import numpy as np
from PIL import Image
from pypdf import PdfReader

# Of look.css: the ground of a serious doubt, and the first series.
CAUTION, BLUE = (0xFF, 0xF6, 0xE0), (0x00, 0x72, 0xB2)


def pixels_of(picture, colour):
    with Image.open(picture) as image:
        return int((np.asarray(image.convert("RGB")) == colour).all(axis=2).sum())


def sheets(pdf):
    return (sheet.extract_text() for sheet in PdfReader(io.BytesIO(pdf)).pages)


def first_sheet(pdf):
    return next(sheets(pdf))


def squeezed(text):
    """A PDF keeps neither spaces nor the letters of a ligature apart."""
    return "".join(unicodedata.normalize("NFKC", text).split())
