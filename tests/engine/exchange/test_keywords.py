import struct

import pytest
from PIL import ExifTags, Image, PngImagePlugin

from fsosr.exchange.xmp import Xmp, xmp_of

PACKET = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
 xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/">
<dc:subject><rdf:Bag><rdf:li>Species</rdf:li><rdf:li>fox</rdf:li><rdf:li>night</rdf:li></rdf:Bag></dc:subject>
<lr:hierarchicalSubject><rdf:Bag><rdf:li>Species|fox</rdf:li></rdf:Bag></lr:hierarchicalSubject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif"])
def test_keywords_inside_a_file_come_with_their_hierarchy(tmp_path, suffix):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", PACKET.decode())
    path = tmp_path / f"a.{suffix}"
    Image.new("RGB", (8, 8)).save(path, xmp=PACKET, pnginfo=text, tiffinfo={700: PACKET})
    assert xmp_of(path).keywords == [("Species", "fox"), ("night",)]


def test_a_sidecar_is_read_in_place_of_the_file(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.jpg", xmp=PACKET)
    (tmp_path / "a.xmp").write_bytes(bytes(Xmp().with_labels(["fox|dog"])))
    assert xmp_of(tmp_path / "a.jpg").keywords == [("fsgui", "fox|dog")]


def test_keywords_in_iptc_and_exif_count_too(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.XPKeywords] = "snow;fox\0".encode("utf-16-le")
    iptc = b"".join(b"\x1c\x02\x19" + struct.pack(">H", len(word)) + word for word in (b"\xe9t\xe9", b"fox"))
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(iptc)) + iptc
    segment = b"\xff\xed" + struct.pack(">H", len(block) + 2) + block
    Image.new("RGB", (8, 8)).save(tmp_path / "a.jpg", exif=exif, extra=segment, xmp=b"<damaged")
    assert xmp_of(tmp_path / "a.jpg").keywords == [("été",), ("fox",), ("snow",)]
