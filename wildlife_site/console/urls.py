from django.urls import include, path, re_path

from wildlife_site.console.pages import (
    bulk,
    cameras,
    clip,
    compilations,
    edits,
    home,
    library,
    media,
    review,
    status,
    system,
    upload,
)

pages = [
    path("", home.home, name="home"),
    path("how-to/", home.how_to, name="how_to"),
    path("status/", status.status, name="status"),
    path("library/", library.library, name="library"),
    path("library/<int:clip_id>/", clip.clip_page, name="clip"),
    path("library/<int:clip_id>/boxes", clip.boxes, name="boxes"),
    path("review/", review.review, name="review"),
    path("review/discarded/", review.review_discarded, name="review_discarded"),
    path("upload/", upload.upload, name="upload"),
    path("upload/file", upload.upload_file, name="upload_file"),
    path("cameras/", cameras.cameras, name="cameras"),
    path("cameras/<int:camera_id>/", cameras.camera, name="camera"),
    path("compilations/", compilations.compilations, name="compilations"),
    path("compilations/<int:compilation_id>/", compilations.compilation, name="compilation"),
    path("system/", system.system, name="system"),
    path("system/settings.yaml", system.export_settings, name="export_settings"),
    path("system/import/", system.import_settings, name="import_settings"),
    path("system/fresh-start/", system.start_afresh, name="fresh_start"),
]

actions = [
    path("pause-stage", status.pause_stage, name="pause_stage"),
    path("pause-inbox/<int:area_id>", status.pause_inbox, name="pause_inbox"),
    path("control-channel", status.control_channel, name="control_channel"),
    path("clips", bulk.act_on_clips, name="act_on_clips"),
    path("edit-span/<int:clip_id>", edits.edit_span, name="edit_span"),
    path("overrule-people/<int:clip_id>", edits.overrule_people, name="overrule_people"),
    path("judge-sightings", edits.judge_sightings, name="judge_sightings"),
    path("undo", edits.undo_decisions, name="undo_decisions"),
    path("unpick-highlight/<int:picked_id>", edits.unpick_highlight, name="unpick_highlight"),
    path("prepare-original/<int:clip_id>", media.prepare_original, name="prepare_original"),
    path("save-masks/<int:camera_id>", cameras.save_masks, name="save_masks"),
    path("mark-fixed-object/<int:camera_id>", cameras.mark_fixed_object, name="mark_fixed_object"),
    path("forget-fixed-object/<int:mask_id>", cameras.forget_fixed_object, name="forget_fixed_object"),
    path("forget-stump/<int:mask_id>", cameras.forget_stump, name="forget_stump"),
    path("set-clock/<int:camera_id>", cameras.set_clock, name="set_clock"),
    path("order-compilation", compilations.order_compilation, name="order_compilation"),
    path("cancel-compilation/<int:job_id>", compilations.cancel_compilation, name="cancel_compilation"),
    path(
        "delete-compilation/<int:compilation_id>", compilations.delete_compilation, name="delete_compilation"
    ),
    path("fetch-models", system.fetch_models, name="fetch_models"),
    path("restart-workers", system.restart_workers, name="restart_workers"),
]

urlpatterns = [
    path("admin/", include(pages)),
    path("admin/do/", include(actions)),
    path("media/<int:clip_id>/<str:kind>", media.clip_media, name="clip_media"),
    path("media/sightings/<int:sighting_id>.jpg", media.sighting_picture, name="sighting_picture"),
    path("media/highlights/<int:highlight_id>/<str:name>", media.highlight_media, name="highlight_media"),
    path("media/compilations/<int:compilation_id>.mp4", media.compilation_media, name="compilation_media"),
    re_path(r"^preview/(?P<name>[\w-]+\.(?:m3u8|mp4|m4s))$", media.preview_file, name="preview_file"),
    path("originals/<int:clip_id>", media.original, name="original"),
    path("originals/<int:clip_id>/play.mp4", media.original_to_play, name="original_to_play"),
    path("originals/<int:clip_id>/picture.jpg", media.original_picture, name="original_picture"),
    path("originals/<int:clip_id>/strip.jpg", media.original_strip, name="original_strip"),
    path(
        "originals/fixed-objects/<int:mask_id>.jpg", media.fixed_object_picture, name="fixed_object_picture"
    ),
    re_path(r"^flower/(?P<path>.*)$", system.flower, name="flower"),
]
