project('examples', 'c')

executable('one_line', 'one_line.c', dependencies: dependency('jitdump'))
