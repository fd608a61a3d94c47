"""The peer's side of the benchmark: peer.py MODEL SETTING SENTENCES_FILE encodes with sentence-transformers.

With no file, it saves the model for that back end in the folder MODEL, so that conversion is never timed.
"""

import json
import sys
from pathlib import Path

from sentence_transformers import SentenceTransformer

folder, setting, *files = sys.argv[1:]
backend = setting if setting in ("onnx", "openvino") else "torch"
if not files:
    SentenceTransformer("google-bert/bert-base-uncased", device="cpu", backend=backend).save_pretrained(
        folder
    )
else:
    model = SentenceTransformer(folder, device="cpu", backend=backend)
    if setting == "bf16":
        model.bfloat16()
    model.encode(json.loads(Path(files[0]).read_text(encoding="utf-8")))
