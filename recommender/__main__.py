"""`python -m recommender` is the `ipt` command."""

from recommender.cli import main

if __name__ == "__main__":
    main(prog_name="ipt")
