"""Record what Python gives for each case in this folder's `.txt` files.

A case is a line of statements and a last expression, valid in both languages. The line below it, which this script
writes, is `=> ` and the value as JSON, or `=> error`.
"""

import collections
import copy
import csv
import glob
import json
import math
import os
import random
import re
import tempfile
import time
import warnings
from pathlib import Path


def outcome(case: str) -> str:
    """Run one case in an empty folder."""
    *statements, expression = case.split(" ;; ")
    names = {module.__name__: module for module in (collections, copy, csv, glob, json, math, os, random, re, time)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            for statement in statements:
                exec(statement.removeprefix("let "), names)
            return json.dumps(eval(expression, names), ensure_ascii=False)
        except Exception:
            return "error"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for path in sorted(Path(__file__).resolve().parent.glob("*.txt")):
        cases = [line for line in path.read_text().split("\n") if line and not line.startswith("=> ")]
        path.write_text("".join(f"{case}\n=> {outcome(case)}\n" for case in cases))
