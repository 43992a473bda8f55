"""Write examples/loans.csv: made-up loans, with faults that real tables often have.

.venv/bin/python -m scripts.make_loans
"""

from pathlib import Path

import numpy as np
import pandas as pd

FILE = Path(__file__).parent.parent / "examples" / "loans.csv"


def loans(rows: int = 1500) -> pd.DataFrame:
    random = np.random.default_rng(0)
    income = random.lognormal(10.6, 0.9, rows).round(-2)
    years = random.gamma(2.5, 3.5, rows).round()
    age = random.uniform(21, 70, rows).round()
    savings = random.normal(20_000, 6000, rows).clip(0).round(-2)
    undeclared = random.random(rows) < 0.12
    late = random.poisson(0.8, rows)
    home = random.choice(["rented", "mortgaged", "owned"], rows, p=[0.45, 0.35, 0.2])
    odds = -1.4 * (np.log(income) - 10.6) - 0.2 * (years - 9) + 2.2 * undeclared + 0.6 * late
    odds += 0.7 * (home == "rented") + 0.004 * (age - 48) ** 2 - 0.00008 * (savings - 20_000) - 3.3
    return pd.DataFrame(
        {
            "age": age.astype(int),
            "income": income.astype(int),
            "years_in_job": np.where(random.random(rows) < 0.08, -999, years).astype(int),
            "savings": pd.Series(savings).mask(undeclared).astype("Int64"),
            "late_payments": late,
            "home": np.where(random.random(rows) < 0.1, np.char.upper(home), home),
            "defaulted": np.where(odds + random.logistic(size=rows) > 0, "yes", "no"),
        }
    )


if __name__ == "__main__":
    loans().to_csv(FILE, index=False)
