verify:
  commands: [sh test.sh]
