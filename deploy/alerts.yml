# Example rules for Prometheus, for a job named wildlife. See docs/reference/operations.md.
groups:
  - name: wildlife
    rules:
      - alert: WildlifeUnreachable
        expr: up{job="wildlife"} == 0
        for: 2m
        annotations: {summary: The console or its database is not answering.}
      - alert: WildlifePartDown
        # Take gpu out of the exception if its machine is always on.
        expr: wildlife_up{part!="gpu"} == 0
        for: 2m
        annotations: {summary: "{{ $labels.part }} is down."}
      - alert: WildlifeChannelDown
        expr: wildlife_channel_up == 0
        for: 1m
        annotations: {summary: "{{ $labels.destination }} is not taking the stream."}
      - alert: WildlifeChannelFlapping
        expr: increase(wildlife_channel_reconnects_total[30m]) > 5
        annotations: {summary: "{{ $labels.destination }} keeps reconnecting."}
      - alert: WildlifeBacklog
        expr: wildlife_queue_age_seconds > 24 * 3600
        annotations: {summary: "Work has waited a day on the {{ $labels.queue }} queue."}
      - alert: WildlifeClipsFailing
        expr: sum(increase(wildlife_stage_failures_total[1h])) > 3
        annotations: {summary: Several clips have failed within an hour.}
      - alert: WildlifeCameraDown
        expr: wildlife_camera_up == 0
        for: 10m
        annotations: {summary: "{{ $labels.camera }} is not being recorded."}
      - alert: WildlifeFramesDropped
        expr: rate(wildlife_camera_dropped_frames_total[15m]) > 0
        for: 30m
        annotations: {summary: "The detector cannot keep up with {{ $labels.camera }}."}
      - alert: WildlifeDiskLow
        expr: wildlife_disk_free_bytes < 2 * wildlife_disk_floor_bytes
        for: 15m
        annotations: {summary: Intake will soon pause for lack of disk.}
      - alert: WildlifeEventsStuck
        expr: wildlife_subscribers_failing > 0
        for: 30m
        annotations: {summary: "Events are not reaching a {{ $labels.kind }}."}
