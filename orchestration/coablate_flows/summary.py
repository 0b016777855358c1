def print_summary(study, results):
    for r in results.effects:
        print(*(round(v, 4) if isinstance(v, float) else v for v in r.values()))
