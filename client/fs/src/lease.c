/*
 * Two advisory locks, which end with a dead mount's session. Every mount in use shares LOCK_ACTIVE, so one that can
 * take it exclusively for a moment is alone. That one holds LOCK_LEASE, which a newcomer waits for.
 */
#include "lease.h"

#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "database.h"
#include "schema.h"

/* All in seconds. The kernel's caches last this long after a renewal. */
#define TERM 0.25

/* The kernel starts counting a little after the reply. */
#define MARGIN 0.1

/* A mount counts as in use for this long after a request. */
#define LINGER 2.0

/* A newcomer waits no longer for a holder that is paused or cut off. The holder then knows its lease to be broken. */
#define PATIENCE 5.0

#define POLL 0.02

#define KEY(lock) INTEGER(schema_lock_key()), INTEGER(lock)

static uint64_t active_session;
static bool held;
static uint64_t epoch;
static double used;
static double tried;
static double renewed;

double lease_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void sleep_until(double time) {
    usleep((useconds_t)(MAX(time - lease_clock(), 0) * 1e6));
}

static bool is_active(void) {
    return active_session == database_session();
}

uint64_t lease_epoch(void) {
    return held && is_active() && lease_clock() < renewed + PATIENCE ? epoch : 0;
}

double lease_seconds_left(void) {
    return lease_epoch() != 0 ? MAX(renewed + TERM - lease_clock(), 0) : 0;
}

static int join(void) {
    held = false;
    tried = 0;
    TRY(QUERY(NULL, "SELECT pg_catalog.pg_advisory_lock_shared($1, $2)", KEY(LOCK_ACTIVE)));
    for (double start = lease_clock(); lease_clock() < start + PATIENCE; sleep_until(lease_clock() + POLL)) {
        ROWS vacant = NULL;
        TRY(QUERY(&vacant, "SELECT pg_catalog.pg_try_advisory_xact_lock_shared($1, $2)", KEY(LOCK_LEASE)));
        if (database_number(vacant, 0, 0))
            break;
    }
    active_session = database_session();
    return 0;
}

static int give_up(int (*settle)(void)) {
    TRY(settle());
    held = false;
    sleep_until(renewed + TERM + MARGIN);
    return QUERY(NULL, "SELECT pg_catalog.pg_advisory_unlock($1, $2)", KEY(LOCK_LEASE));
}

static int renew(int (*settle)(void)) {
    ROWS alone = NULL;

    if (lease_clock() < tried + TERM / 2)
        return 0;
    tried = lease_clock();
    TRY(QUERY(&alone,
              "SELECT CASE WHEN NOT pg_catalog.pg_try_advisory_xact_lock($1, $2) THEN false WHEN $4 = 1 THEN true"
              " ELSE pg_catalog.pg_try_advisory_lock($1, $3) END",
              KEY(LOCK_ACTIVE), INTEGER(LOCK_LEASE), INTEGER(held)));
    if (!database_number(alone, 0, 0))
        return held ? give_up(settle) : 0;
    epoch += lease_epoch() == 0;
    held = true;
    renewed = tried;
    return 0;
}

int lease_enter(int (*settle)(void)) {
    TRY(database_revive());
    if (!is_active())
        TRY(join());
    used = lease_clock();
    return renew(settle);
}

bool lease_maintain(int (*settle)(void)) {
    if (is_active() && lease_clock() > used + LINGER) {
        if (held)
            give_up(settle);
        QUERY(NULL, "SELECT pg_catalog.pg_advisory_unlock_all()", NO_ARGUMENTS);
        active_session = 0;
    } else if (is_active() && held) {
        renew(settle);
    }
    return is_active();
}
