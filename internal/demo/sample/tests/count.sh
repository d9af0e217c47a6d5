printf 'one two\nthree\n' >poem.txt
expect 'poem.txt: 2 lines, 3 words' poem.txt
