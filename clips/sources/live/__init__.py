"""Network cameras.

recorder ─► spool of pieces ─► motion ─ glimpses ─► detector (gpu queue) ─ verdicts ─► visits ─► intake
"""
