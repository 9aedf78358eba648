"""Puts together the files of one visit: the photos of a burst, and the video that they trigger."""
