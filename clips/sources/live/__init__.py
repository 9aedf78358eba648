"""Network cameras.

recorder ─► spool of pieces ─► frames with motion ─► detector (gpu queue) ─ verdicts ─► visits ─► intake
                                                                              └─► discards
"""
