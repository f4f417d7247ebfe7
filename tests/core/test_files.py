"""Files are written by other libraries than the ones that read them here, and read back so too."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import pyvips
import tifffile
from PIL import ExifTags, Image, ImageCms, ImageOps, ImageSequence, PngImagePlugin
from support.pictures import distance, encoded, photo

import nst
from nst.files import open_photo, paint_photo

P3 = bytes(pyvips.Image.profile_load("p3"))
Tag = ExifTags.Base
XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF
 xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
 xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:e="http://ns.adobe.com/exif/1.0/"
 xmlns:tiff="http://ns.adobe.com/tiff/1.0/" e:GPSLatitude="48,51.5N" tiff:Orientation="6">
 <dc:subject><rdf:Bag><rdf:li>harbour</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def painted(data, **options):
    settings = nst.Settings(**{"stroke_size": "native"} | options)
    return paint_photo(open_photo(data, settings), nst.Painter(settings), nst.Monitor())


def opened(data, **options):
    return Image.open(io.BytesIO(painted(data, **options)))


def rgba():
    return np.dstack([photo(), np.linspace(0, 255, 96).astype(np.uint8)[None].repeat(64, 0)])


def camera_exif():
    exif = Image.Exif()
    exif.update({Tag.Make: "Maker", Tag.Copyright: "CC0", Tag.Orientation: 6})
    exif.get_ifd(ExifTags.IFD.Exif)[Tag.DateTimeOriginal] = "2020:05:06 07:08:09"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    return exif.tobytes()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def heic(pixels, **options):
    pillow_heif.from_pillow(Image.fromarray(pixels)).save(file := io.BytesIO(), **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("encode", "written"),
    [
        *[(lambda p, k=k: encoded(p, k, quality=95), k) for k in ("JPEG", "PNG", "WEBP", "AVIF")],
        (lambda p: encoded(p, "TIFF"), "TIFF"),
        (lambda p: encoded(p, "BMP"), "PNG"),
        (lambda p: encoded(p, "GIF"), "PNG"),
        (lambda p: heic(p, quality=95), "JPEG"),
        (imagecodecs.jpegxl_encode, "JPEG"),
    ],
)
def test_each_format_is_read_rightly_and_written_well(encode, written):
    result = opened(data := encode(photo()), strength=0)
    assert result.format == written
    assert distance(result.convert("RGB"), photo()).mean() < 6
    assert distance(opened(data).convert("RGB"), photo()).mean() > 10


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_result_is_upright(kind, orientation):
    (exif := Image.Exif())[Tag.Orientation] = orientation
    data = (
        encoded(photo(), kind, exif=exif, quality=95)
        if kind != "TIFF"
        else encoded(photo(), kind, exif=exif)
    )
    result = opened(data, strength=0)
    assert result.getexif().get(Tag.Orientation, 1) == 1
    assert distance(result, ImageOps.exif_transpose(Image.open(io.BytesIO(data)))).mean() < 4


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
def test_alpha_is_untouched(kind):
    assert np.array_equal(np.array(opened(encoded(rgba(), kind)))[..., 3], rgba()[..., 3])


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_sixteen_bits_stay_sixteen(channels):
    samples = np.random.default_rng(0).integers(1, 65536, (20, 30, channels), np.uint16)
    data = imagecodecs.png_encode(samples)
    unchanged = imagecodecs.png_decode(painted(data, strength=0))
    assert np.array_equal(np.atleast_3d(unchanged), samples)
    result = imagecodecs.png_decode(painted(data))
    assert result.dtype == np.uint16
    assert (result % 257).any()
    assert channels % 2 or np.array_equal(result[..., -1], samples[..., -1])


def test_a_float_tiff_is_linear_light_and_stays_float():
    light = ((photo() / 255 + 0.055) / 1.055) ** 2.4
    tifffile.imwrite(file := io.BytesIO(), light.astype(np.float32), photometric="rgb")
    assert tifffile.imread(io.BytesIO(painted(file.getvalue()))).dtype == np.float32
    shown = imagecodecs.png_decode(painted(file.getvalue(), strength=0, format="png")) / 257
    assert distance(shown, photo()).mean() < 0.5


def test_a_profile_is_obeyed_and_kept():
    srgb, p3 = ImageCms.createProfile("sRGB"), ImageCms.ImageCmsProfile(io.BytesIO(P3))
    wide = np.array(ImageCms.profileToProfile(Image.fromarray(photo()), srgb, p3))
    result = opened(encoded(wide, "PNG", icc_profile=P3))
    assert result.info["icc_profile"] == P3
    expected = opened(encoded(photo(), "PNG"))
    assert distance(ImageCms.profileToProfile(result, p3, srgb), expected).mean() < 1.5


def test_cmyk_is_converted():
    Image.new("CMYK", (16, 16), (0, 255, 255, 0)).save(file := io.BytesIO(), "JPEG")
    red, green, blue = opened(file.getvalue(), strength=0).getpixel((8, 8))
    assert red > 200 > 70 > max(green, blue)


def test_hdr_is_tone_mapped():
    """In PQ, 0.5807 is paper white and 0.425 is 43 nits, which sRGB shows as mid grey."""
    levels = (np.array([[0, 0.425, 0.5807, 0.9]]) * 65535).astype(np.uint16)
    data = imagecodecs.png_encode(levels[..., None].repeat(3, 2))
    data = data[:33] + chunk(b"cICP", bytes([9, 16, 0, 1])) + data[33:]
    shown = imagecodecs.png_decode(painted(data, strength=0))[0, :, 1] / 257
    assert shown == pytest.approx([0, 126, 231, 255], abs=4)


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG", "AVIF"])
def test_an_animation_keeps_its_frames_and_timing(kind):
    first, *others = (Image.fromarray(np.roll(photo(), 9 * step, 1)) for step in range(3))
    options = {"save_all": True, "append_images": others, "duration": [40, 200, 90], "loop": 2}
    first.save(file := io.BytesIO(), kind, **options)
    result, delays = opened(file.getvalue()), []
    for frame in ImageSequence.Iterator(result):
        frame.load()
        delays.append(frame.info["duration"])
    assert (result.format, delays) == (kind, [40, 200, 90])
    assert kind == "AVIF" or result.info["loop"] == 2
    with pytest.raises(nst.PictureError, match="3 frames"):
        painted(file.getvalue(), format="jpeg")


def test_pages_of_different_sizes_are_all_painted():
    pages = [Image.fromarray(photo(*size)) for size in ((40, 30), (20, 50))]
    pages[0].save(file := io.BytesIO(), "TIFF", save_all=True, append_images=pages[1:])
    assert [page.size for page in ImageSequence.Iterator(opened(file.getvalue()))] == [
        (40, 30),
        (20, 50),
    ]


def test_a_phones_second_frame_is_not_an_animation():
    image = Image.fromarray(photo())
    image.save(file := io.BytesIO(), "MPO", save_all=True, append_images=[image.reduce(2)])
    assert getattr(opened(file.getvalue()), "n_frames", 1) == 1


def test_jpeg_has_the_asked_quality_and_full_colour():
    result, reference = (
        opened(encoded(photo())),
        Image.open(io.BytesIO(encoded(photo(), quality=95))),
    )
    assert result.quantization == reference.quantization
    assert {layer[1:3] for layer in result.layer} == {(1, 1)}
    assert len(painted(encoded(photo()), jpeg_quality=50)) < len(painted(encoded(photo()))) / 2


@pytest.mark.parametrize("written", ["jpeg", "png", "tiff", "webp", "avif"])
@pytest.mark.parametrize("keep_gps", [False, True])
def test_descriptions_are_kept_and_the_location_only_when_asked(written, keep_gps):
    data = encoded(photo(), exif=camera_exif(), xmp=XMP, dpi=(300, 300))
    result = painted(data, format=written, keep_gps=keep_gps)
    exif = (image := Image.open(io.BytesIO(result))).getexif()
    assert (exif[Tag.Make], exif[Tag.Copyright]) == ("Maker", "CC0")
    assert exif.get_ifd(ExifTags.IFD.Exif)[Tag.DateTimeOriginal] == "2020:05:06 07:08:09"
    assert bool(exif.get_ifd(ExifTags.IFD.GPSInfo)) == keep_gps
    image.load()
    assert b"harbour" in image.info["xmp"]
    assert (b"48,51.5N" in image.info["xmp"]) == keep_gps
    assert b"Orientation" not in image.info["xmp"]
    assert image.info.get("dpi", (exif.get(Tag.XResolution),))[0] == pytest.approx(300, abs=0.1)


def test_an_embedded_preview_is_dropped_unless_asked_for():
    image, thumbnail = (
        pyvips.Image.new_from_array(photo()).copy(interpretation="srgb"),
        encoded(photo(16, 12)),
    )
    image.set_type(pyvips.GValue.blob_type, "jpeg-thumbnail-data", thumbnail)
    assert thumbnail in (data := image.jpegsave_buffer())
    assert thumbnail not in painted(data)
    assert thumbnail in painted(data, keep_previews=True)


def test_a_pngs_captions_are_kept():
    (texts := PngImagePlugin.PngInfo()).add_itxt("Title", "Café 港")
    texts.add_text("Copyright", "© 2020")
    assert opened(encoded(photo(), "PNG", pnginfo=texts)).text["Copyright"] == "© 2020"
    assert opened(encoded(photo(), "PNG", pnginfo=texts)).text["Title"] == "Café 港"


@pytest.mark.parametrize(
    "kind", ["JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP", "AVIF", "HEIC", "JXL"]
)
def test_a_truncated_file_is_never_painted(kind):
    encode = {"HEIC": heic, "JXL": imagecodecs.jpegxl_encode}.get(kind, lambda p: encoded(p, kind))
    data = encode(photo(200, 150))
    for share in [0, 0.97, *np.random.default_rng(0).uniform(0, 0.95, 10)]:
        with pytest.raises(nst.PictureError):
            painted(data[: int(share * len(data))])


def test_too_many_pixels_are_refused_from_the_header():
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 30_000, 20_000, 8, 2, 0, 0, 0))
    with pytest.raises(nst.PictureError, match="600 megapixels"):
        painted(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(99))))


def test_camera_raw_under_a_tiffs_name_is_not_painted():
    tifffile.imwrite(file := io.BytesIO(), photo(), extratags=[(50706, "B", 4, (1, 4, 0, 0))])
    with pytest.raises(nst.PictureError, match="export it"):
        painted(file.getvalue())


def tiff(samples, **options):
    tifffile.imwrite(file := io.BytesIO(), samples, **options)
    return file.getvalue()


def test_a_tiff_with_an_editors_layers_is_painted_like_a_flat_one():
    layers = (37724, 7, 60 << 20, bytes(60 << 20), True)
    assert painted(tiff(photo(), extratags=[layers])) == painted(tiff(photo()))


@pytest.mark.parametrize("colours", [1, 3])
@pytest.mark.parametrize("extras", [[0], [0, 0], [0, 2], [2, 0]])
def test_a_saved_selection_in_a_tiff_is_not_transparency(colours, extras):
    alpha, kind = rgba()[..., 3], "rgb" if colours == 3 else "minisblack"
    planes = [photo()[..., :colours], *(alpha if each else alpha[:, ::-1] for each in extras)]
    result = opened(tiff(np.dstack(planes), photometric=kind, extrasamples=extras), format="png")
    assert result.mode == ("RGBA" if 2 in extras else "RGB")
    assert 2 not in extras or np.array_equal(result.getchannel("A"), alpha)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"compression": "zstd"}, "Zstandard"), ({"bitspersample": 12}, "12 bits")],
)
def test_a_tiff_that_cannot_be_read_is_not_called_damaged(options, words):
    with pytest.raises(nst.PictureError, match=f"{words}.* not supported"):
        painted(tiff(photo()[..., 0].astype(np.uint16), **options))


def test_an_animated_gif_that_is_cut_short_is_refused():
    others = [Image.fromarray(np.roll(photo(), 9 * number, 1)) for number in range(1, 10)]
    data = encoded(photo(), "GIF", save_all=True, append_images=others)
    for share in (0.25, 0.55, 0.97):
        with pytest.raises(nst.PictureError, match="incomplete"):
            painted(data[: int(share * len(data))])
    assert opened(data[:-1]).n_frames == opened(data + b"junk").n_frames == 10


def test_a_png_with_a_long_compressed_text_is_read():
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Title", "Harbour")
    texts.add_text("workflow", "x" * 2_000_000, zip=True)
    assert opened(encoded(photo(), "PNG", pnginfo=texts)).text["Title"] == "Harbour"


def test_metadata_too_long_for_a_jpeg_takes_nothing_else_with_it():
    long = XMP.replace(
        b"<dc:subject>", b"<dc:source>" + b"x" * 70_000 + b"</dc:source><dc:subject>"
    )
    tags = [(315, 2, 0, "Artist", True), (700, 1, len(long), long, True)]
    result = opened(tiff(photo(), description="x" * 70_000, extratags=tags), format="jpeg")
    assert result.getexif()[Tag.Artist] == "Artist"
    assert b"harbour" in result.info["xmp"]
