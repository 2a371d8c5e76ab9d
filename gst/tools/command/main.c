// SPDX-License-Identifier: LGPL-2.1-or-later
/* gst-nn: the command line's way to gst-nn's elements. */
#include <gst/gst.h>
#include <locale.h>

#include "gst/tools/command/commands.h"
#include "gst/tools/command/console.h"

static const struct {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"run", "Run models on photos, videos, cameras or RTSP streams", gst_nn_command_run},
    {"describe", "Print how nninfer would run a model, and why", gst_nn_command_describe},
};

static void print_usage(void (*print)(const char *format, ...))
{
    print("Usage: gst-nn COMMAND [ARGUMENT...]\n\nCommands:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        print("  %-10s %s\n", commands[i].name, commands[i].summary);
    print("\n\"gst-nn COMMAND --help\" explains a command, and \"gst-nn --version\" prints the "
          "version.\n");
}

int main(int argc, char **argv)
{
    const char *word = argc > 1 ? argv[1] : "";
    /* For GLib's conversion of messages. Numbers are written alike in every locale. */
    (void)setlocale(LC_CTYPE, "");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (!g_str_equal(word, commands[i].name))
            continue;
        g_autofree char *name = g_strconcat("gst-nn ", word, NULL);
        g_set_prgname(name);
        return commands[i].run(argc - 1, argv + 1);
    }
    if (g_str_equal(word, "--version")) {
        g_print("gst-nn " VERSION "\n");
        return 0;
    }
    if (g_str_equal(word, "--help") || g_str_equal(word, "-h")) {
        print_usage(g_print);
        return 0;
    }
    g_set_prgname("gst-nn");
    if (*word)
        gst_nn_say("there is no command \"%s\"\n", word);
    print_usage(g_printerr);
    return GST_NN_EXIT_USAGE;
}
