package dev.blindfold.server.keys;

import dev.blindfold.values.error.SetupException;

/** Something was wrapped or authenticated by a master key other than this home's. */
public final class WrongKeyException extends SetupException {
    WrongKeyException(String theirs, String ours) {
        super(("wrong master key: the database's catalog was written under master key %1$s, but this home holds %2$s."
                        + " If the database is older than a rotation, put master.key.%1$s.retired in the home, and run"
                        + " there `cp master.key master.key.%2$s.retired && cp master.key.%1$s.retired master.key`."
                        + " If another copy of the home has rotated the key, copy its master.key here."
                        + " Otherwise use the home that belongs to this database")
                .formatted(theirs, ours));
    }
}
