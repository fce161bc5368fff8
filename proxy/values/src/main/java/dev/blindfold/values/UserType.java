package dev.blindfold.values;

import java.util.List;

/**
 * A type that a user or an extension has made, under the OID that it has in the database.
 *
 * @param sql its qualified name
 * @param array the OID of its array type, or 0
 * @param inner an array's element or a domain's base
 * @param labels an enum's, in order
 */
public record UserType(
        int oid, String sql, Kind kind, boolean collatable, int array, SqlType inner, List<String> labels) {
    public enum Kind {
        ENUM,
        DOMAIN,
        COMPOSITE,
        ARRAY,
        CITEXT,
        OTHER
    }
}
