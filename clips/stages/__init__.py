"""One short entry file for each stage of a clip that this app runs. The list is in `pipeline.stage_list`."""
