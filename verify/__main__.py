from verify.cli.main import run

run()
