/* Files that the build embeds. Each layer that has any also gets a list of them all:
 *
 *     extern const struct asset report_assets[];
 */
#pragma once

struct asset {
    const char *path; /* from the top of the project; NULL ends a list */
    const char *text;
};
