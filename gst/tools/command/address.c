// SPDX-License-Identifier: LGPL-2.1-or-later
#include "gst/tools/command/address.h"

#include <string.h>

gboolean gst_nn_is_rtsp_address(const char *text)
{
    return g_regex_match_simple("^\\s*rtsp[a-z]{0,2}://", text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* A % that starts no escape stands for itself. */
static char *unescape(const char *text)
{
    char *plain = text ? g_uri_unescape_string(text, NULL) : NULL;
    return plain ? plain : g_strdup(text);
}

/* GUri would end the password at its first @, # or ?, which users seldom escape. */
NnStatus gst_nn_address_parse(const char *text, GstNnAddress *address, NnError *error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    const char *authority = strstr(trimmed, "://") + strlen("://"), *at = strrchr(authority, '@');
    g_autofree char *scheme = g_ascii_strdown(trimmed, authority - trimmed);
    g_autofree char *credentials = at ? g_strndup(authority, at - authority) : NULL;
    const char *host = at ? at + 1 : authority;
    if (credentials && g_regex_match_simple("/|\\?.*=", credentials, G_REGEX_RAW, 0))
        return nn_invalid(error,
                          "it is unclear where this address's password ends. Write / and ? in "
                          "the password as %%2F and %%3F, and an at sign after the host as %%40");
    if (!*host || *host == '/')
        return nn_invalid(error, "the address has no host");
    /* This is what a shell leaves of an address whose password has an unquoted & or ; in it. */
    if (!g_regex_match_simple("^(\\[.*]|[^:/?]*)(:\\d{0,5})?([/?]|$)", host, G_REGEX_RAW, 0))
        return nn_invalid(error, "its port is no number. If that is a password, put the whole "
                                 "address in quotes, with an at sign before the host");
    *address = (GstNnAddress){.location = g_strconcat(scheme, host, NULL)};
    if (credentials && *credentials) {
        g_auto(GStrv) parts = g_strsplit(credentials, ":", 2);
        address->user = unescape(parts[0]);
        address->password = unescape(parts[1] ? parts[1] : "");
    }
    return NN_OK;
}

void gst_nn_address_clear(GstNnAddress *address)
{
    g_clear_pointer(&address->location, g_free);
    g_clear_pointer(&address->user, g_free);
    g_clear_pointer(&address->password, g_free);
}

static char *replace(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

/* What comes before a user's name, also with mistyped slashes. */
#define SCHEME_END "(?:://|rtsp[a-z]*[:/]/?(?=[^/\\s]+:\\S))"
#define SECRET_NAME "(?:pas|pass|password|passwd|psw|pwd|pw|token|auth|key|secret)="
/* Some recorders put _ between their parameters. In a message, ": " follows the address. */
#define VALUE "[^&\\s]+?(?=&|_[a-z]+=|:?\\s|$)"

char *gst_nn_hide_passwords(const char *text)
{
    if (!g_regex_match_simple(SCHEME_END, text, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return g_strdup(text);
    g_autofree char *without_login = replace(text, "(" SCHEME_END ").*@", "\\1");
    return replace(without_login, "(" SECRET_NAME ")" VALUE, "\\1***");
}
