/* The subcommands. Each gets its own name as argv[0], and returns the exit status. */
#ifndef COMMANDS_COMMANDS_H
#define COMMANDS_COMMANDS_H

int record_command(int argc, char **argv);
int inject_command(int argc, char **argv);
int report_command(int argc, char **argv);
int diff_command(int argc, char **argv);
int annotate_command(int argc, char **argv);
int export_command(int argc, char **argv);
int check_command(int argc, char **argv);
int show_command(int argc, char **argv);

#endif
