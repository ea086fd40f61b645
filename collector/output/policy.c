#include "output/policy.h"

#include "output/general.h"
#include "output/text.h"
#include "trace/names.h"

struct writing {
    FILE *out;
    struct buffer glob;
};

static void print_allows(void *context, const struct general_path *path)
{
    struct writing *writing = context;
    for (int mark = ALLOW_ITSELF; mark <= ALLOW_WITHIN; mark++) {
        if (!path->marks[mark])
            continue;
        struct bytes glob = general_glob(&writing->glob, path);
        bool is_root = bytes_equal(glob, bytes_of("/"));
        /* A final slash would take in all below it, so the root alone is written with a dot. */
        const char *endings[2][2] = {{"", "/**"}, {".", "**"}};
        fprintf(writing->out, "allow %s:%s%s\n", kinds_name(path->marks[mark]), glob.data,
                endings[is_root][mark]);
    }
}

static void print_keys(struct writing *writing, const char *comment, const char *lead,
                       const struct table *keys)
{
    if (keys->count)
        fprintf(writing->out, "\n# %s\n", comment);
    for (size_t i = 0; i < keys->count; i++) {
        writing->glob.length = 0;
        add_policy_text(&writing->glob, table_key(keys->values[i]));
        fprintf(writing->out, "%s%s\n", lead, buffer_string(&writing->glob));
    }
}

void print_policy(FILE *out, const struct rules *rules, const struct lesson *lesson)
{
    fprintf(out, "# Learned from %s. Remove each allow for what should not happen.\n",
            text_counted(lesson->corpus->run_counts[0], "run", "runs"));
    for (size_t i = 0; i < rules->count; i++)
        fprintf(out, "%s\n", rules->items[i].text);
    fputc('\n', out);
    struct writing writing = {.out = out};
    corpus_walk(lesson->corpus, print_allows, &writing);
    print_keys(&writing, "Looked for along the PATH.", "allow exec:/**/", &lesson->sought);
    print_keys(&writing, "Not all that these programs did is known.", "accept-gap ",
               &lesson->unseen);
    buffer_free(&writing.glob);
}
