package dev.blindfold.sql.catalog;

import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserTypes;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Resolves names as the client's own database connection would, at this point of its transaction. */
public interface Catalog {
    /** Throws XX001 where the database and the authenticated catalog disagree about the relation. */
    Optional<Relation> relation(Name name);

    Optional<Routine> routine(Name name);

    /** The visible operators with this symbol. */
    List<Signature> operators(Name name);

    Additions additions();

    /** For these types, by OID, and for those that they are made of. */
    Map<Integer, TypeTraits> traits(Set<Integer> types);

    /** The type with this SQL spelling, such as {@code pg_catalog.varchar(10)[]}, and its modifier. */
    Optional<SqlType> type(String spelling);

    /** Like {@link #routine}, as if the functions that the trusted side lacks and can interpret had moved there. */
    default Optional<Routine> interpreted(Name name) {
        return routine(name);
    }

    /** How to write the type in a cast, whatever the search path. */
    String spelling(SqlType type);

    /** Whether the trusted side has the type, and so can read its values and compute with them. */
    default boolean isPortable(SqlType type) {
        return BuiltinTypes.isPortable(type);
    }

    /** Whether the trusted side has every user's function, operator or text search configuration of this name. */
    default boolean isPortable(Name code) {
        return false;
    }

    /** For a message: why the trusted side lacks a user's code of this name. */
    default Optional<String> whyNotPortable(Name code) {
        return Optional.empty();
    }

    /** Has each type for which {@link #isPortable(SqlType)} has held. */
    default UserTypes userTypes() {
        return UserTypes.NONE;
    }

    /** The outputs of a query that holds no constant of the client's. It is not run. */
    List<Description.Field> outputs(String query);

    /** All of a table's policies for the session's role, if the database cannot run one of them, and otherwise none. */
    default List<RowPolicy> policies(Relation table) {
        return List.of();
    }

    /** The settings that the database has only sealed, each with a column that a policy compares it with. */
    default Map<String, EncryptedColumn> heldSettings() {
        return Map.of();
    }

    /** The value of one of those, if it is set. */
    default Optional<String> heldValue(String setting) {
        return Optional.empty();
    }

    /** Runs a SELECT of one text that calls a routine of the trusted side, for a policy. */
    default CallResult result(SessionCall call) {
        throw SqlException.refusal(
                "a policy that calls a routine of the trusted side cannot be applied here",
                "Run the query as a statement of its own.");
    }

    /** A column that makes such a result, or a held setting, secret. */
    default EncryptedColumn heldFor() {
        return heldSettings().values().iterator().next();
    }
}
