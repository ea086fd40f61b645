#include "capture/tree.h"

void tree_init(struct tree *tree, struct trace_writer *writer, const struct run_options *options,
               struct drain *drain)
{
    *tree =
        (struct tree){.vanished = vanished_open(), .drain = drain, .first_status = STATUS_UNKNOWN};
    journal_init(&tree->journal, writer, options);
}

void tree_free(struct tree *tree)
{
    for (size_t i = 0; i < EXPECTED_CHILDREN; i++)
        image_release(tree->expected[i]);
    files_release(tree->first_files);
    vanished_close(tree->vanished);
    drain_close(tree->drain);
    journal_free(&tree->journal);
}

void tree_take(struct tree *tree, const union any_record *record)
{
    switch (record->head.type) {
    case RECORD_CALL:
        tree_call(tree, &record->call);
        break;
    case RECORD_RETURN:
        tree_return(tree, &record->result);
        break;
    case RECORD_HELLO:
        tree_hello(tree, &record->hello);
        break;
    case RECORD_FORK:
        tree_fork(tree, &record->fork);
        break;
    case RECORD_BIRTH:
        tree_birth(tree, &record->birth);
        break;
    case RECORD_REAPED:
        tree_reaped(tree, &record->reaped);
        break;
    case RECORD_DESCRIPTOR:
        tree_descriptor(tree, &record->descriptor);
        break;
    case RECORD_OBJECT:
        tree_object(tree, &record->object);
        break;
    case RECORD_GAP:
        tree_gap(tree, &record->gap);
        break;
    default:
        break;
    }
}
