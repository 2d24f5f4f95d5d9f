"""A study and its photos in one zip file."""

import os
import shutil
import zlib
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from shapestudio.errors import ShapeStudioError, listed
from shapestudio.files import database
from shapestudio.files.disk import explained, replacing
from shapestudio.progress import steps
from shapestudio.study.linking import lost_photos
from shapestudio.study.values import Study


def pack(study: Study, path: Path) -> None:
    """Write the archive. It names no folder of this computer above the photos' own."""
    if lost := lost_photos(study):
        raise ShapeStudioError(
            f"The photos of {listed([s.name for s in lost])} are missing. Find them, or remove "
            "those specimens, and pack again."
        )
    photos = list(dict.fromkeys(s.photo for s in study.specimens if s.photo))
    folders = list(dict.fromkeys(photo.parent for photo in photos))
    names = [folder.name for folder in folders]
    inside = {
        folder: Path("photos", name if names.count(name) == 1 else f"{name} {number}")
        for number, (folder, name) in enumerate(zip(folders, names, strict=True), 1)
    }
    if len(folders) == 1:
        inside = {folders[0]: Path("photos")}
    with TemporaryDirectory() as scratch, replacing(path) as draft:
        home = Path(scratch).resolve()
        moved = (
            s.but(photo=home / inside[s.photo.parent] / s.photo.name)
            for s in study.specimens
            if s.photo
        )
        file = home / (path.stem + database.SUFFIX)
        database.create(study.updated(moved).but(sources=()), file)
        with ZipFile(draft, "w", strict_timestamps=False) as archive:
            archive.write(file, file.name, ZIP_DEFLATED)
            for photo in steps(photos, len(photos)):
                archive.write(photo, inside[photo.parent] / photo.name)


def unpack(path: Path, folder: Path) -> Path:
    """Unpack into a new or empty folder, and give the study's path."""
    with explained(path, "unpacked"):
        if folder.exists() and any(folder.iterdir()):
            raise ShapeStudioError(f"{folder} is not empty. Unpack into a new folder.")
        try:
            with ZipFile(path) as archive:
                members = archive.infolist()
                names = [PurePosixPath(member.filename.replace("\\", "/")) for member in members]
                if any(
                    n.is_absolute() or ".." in n.parts or ":" in n.as_posix()[:2] for n in names
                ):
                    raise ShapeStudioError(
                        f"{path.name} has files that would land outside its folder."
                    )
                studies = [name for name in names if name.suffix == database.SUFFIX]
                if not studies:
                    raise ShapeStudioError(f"{path.name} holds no study.")
                folder.parent.mkdir(parents=True, exist_ok=True)
                if sum(m.file_size for m in members) > shutil.disk_usage(folder.parent).free:
                    raise ShapeStudioError(f"There is not enough free space to unpack {path.name}.")
                with TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
                    for member in steps(members, len(members)):
                        archive.extract(member, scratch)
                    folder.mkdir(exist_ok=True)
                    for entry in os.scandir(scratch):
                        shutil.move(entry, folder)
        except (BadZipFile, zlib.error, NotImplementedError, RuntimeError, EOFError):
            raise ShapeStudioError(f"{path.name} is damaged, or not a zip archive.") from None
    return folder / min(studies, key=lambda name: len(name.parts))
