"""The form in which every section prints its figures."""


def print_table(title: str, rows: list[dict[str, object]]) -> None:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n{'| --- ' * len(columns)}|")
    for row in rows:
        cells = (str(row.get(name, "")).replace("|", "\\|").replace("\n", "; ") for name in columns)
        print(f"| {' | '.join(cells)} |", flush=True)
