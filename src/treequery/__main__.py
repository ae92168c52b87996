from treequery.cli import run

run()
