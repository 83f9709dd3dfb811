"""Stand-ins for installed packages, in a folder that a test puts on the path."""


def declare(folder, entry_points, metadata="trial-1.0.dist-info"):
    """Write the metadata by which a package announces its entry points."""
    (folder / metadata).mkdir(parents=True)
    (folder / metadata / "entry_points.txt").write_text(entry_points)
