"""The voxage command, and what the steps' command lines share."""
