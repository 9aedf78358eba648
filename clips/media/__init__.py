"""The only code that opens media or starts ffmpeg."""
