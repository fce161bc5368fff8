#include "upkeep.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

#include "deferred.h"
#include "index.h"
#include "lease.h"
#include "orphans.h"

/* All in seconds. */
#define TICK 0.05
#define IDLE_TICK 1.0 /* also how late a signal can be noticed */
#define MOST_DEFERRAL 1.0
#define IDLE_BEFORE_INDEXING 0.5
#define BETWEEN_REPORTS 30.0
#define BEFORE_PURGE 0.5
#define AFTER_FAILURE 5.0

static bool read_only;
static double last_request;
static double next_report;
static double next_try;
static bool index_may_be_stale = true;

int upkeep_start(void) {
    int error = orphans_collect();

    read_only = error == EROFS || error == EACCES;
    if (read_only)
        fputs("blindfold-fs: this connection cannot write fs_mount and fs_node, so it is taken to be read-only\n",
              stderr);
    next_report = lease_clock() + BETWEEN_REPORTS;
    return read_only ? 0 : error;
}

void upkeep_stop(void) {
    if (!read_only && database_revive() == 0 && deferred_store_all() == 0)
        orphans_leave();
}

bool upkeep_is_read_only(void) {
    return read_only;
}

void upkeep_note_request(void) {
    last_request = lease_clock();
    index_may_be_stale = true;
}

void upkeep_note_orphan(void) {
    next_report = MIN(next_report, lease_clock() + BEFORE_PURGE);
}

static int do_what_is_due(double now) {
    if (deferred_since() != 0 && now > deferred_since() + MOST_DEFERRAL)
        TRY(lease_enter(deferred_store_all) ?: deferred_store_all());
    if (read_only)
        return 0;
    if (now > next_report) {
        TRY(database_revive() ?: orphans_collect());
        next_report = now + BETWEEN_REPORTS;
        index_may_be_stale = true;
    }
    if (index_may_be_stale && now > last_request + IDLE_BEFORE_INDEXING) {
        int error = database_revive() ?: index_step();
        index_may_be_stale = error == 0;
        return error == ENOENT ? 0 : error;
    }
    return 0;
}

int upkeep_run(void) {
    bool leasing = lease_maintain(deferred_store_all);
    double now = lease_clock();

    if (now > next_try && do_what_is_due(now) != 0)
        next_try = lease_clock() + AFTER_FAILURE;
    bool indexing = index_may_be_stale && !read_only && now > next_try;
    if (indexing && now > last_request + IDLE_BEFORE_INDEXING)
        return 0;
    bool busy = leasing || indexing || deferred_since() != 0;
    return (int)(1000 * (busy ? TICK : IDLE_TICK));
}
