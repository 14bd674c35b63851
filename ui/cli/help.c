#include "ui/cli/options.h"

#include "model/demo.h"

static const struct {
    const char *usage, *summary, *more;
} commands[] = {
    {"", "open the explorer; ? there lists its keys",
     "'gputopo COMMAND --help' lists a command's options; 'man gputopo' has the rest."},
    {"topo", "list devices and the paths between them", NULL},
    {"bench [PAIR...]", "measure; no PAIR means every pair",
     "A PAIR is A:B. A side is a device (gpu3, numa0), a range (gpu0-3) or a kind\n(gpu, numa). "
     "Example: gputopo bench numa0:gpu gpu0:gpu1-3 --engine all"},
    {"check", "measure and judge",
     "Exits with 0 for OK, 1 WARNING, 2 CRITICAL, 3 UNKNOWN or bad usage.\nThe format may also be "
     "prometheus."},
    {"report -o FILE", "write the whole node to a file",
     "FILE ends in .png, .svg, .html, .md, .csv, .json or .txt."},
    {"diff OLD NEW", "compare two snapshots", NULL},
    {"fleet [FILE...]", "check many nodes, or merge their snapshots",
     "The launcher's own arguments go after --: gputopo fleet --slurm -- -p gpu -N 64\nThe format "
     "may also be prometheus, or hostlist for the nodes that are not OK.\nExits as check does, "
     "with the worst node's status; bad usage gives 2."},
    {"doctor", "show which drivers and libraries were found", NULL},
};

void print_help(Command command)
{
    puts(command
             ? "Usage:"
             : "gputopo shows how a node's GPUs are linked, and how fast the links are.\n\nUsage:");
    for (Command listed = command; command_names[listed] && (listed == command || !command);
         listed++)
        printf("  gputopo %-17s %s\n", commands[listed].usage, commands[listed].summary);
    puts("\nOptions:");
    for (const Option *option = option_table; option->name; option++)
        if (option->help && option->commands & BIT(command))
            printf("  %-25s %s\n", text_join(option->name, " ", option->value), option->help);
    if (commands[command].more)
        printf("\n%s\n", commands[command].more);
}

void print_demos(void)
{
    puts("Simulated machines, for --demo NAME:");
    for (const EmbeddedFile *file = demo_files; file->name; file++)
        printf("  %-18s %s\n", file->name, demo_description(file));
}
