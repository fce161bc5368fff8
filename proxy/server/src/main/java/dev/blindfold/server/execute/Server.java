package dev.blindfold.server.execute;

import dev.blindfold.sql.parse.ParsedStatement;
import java.util.Map;
import java.util.function.Supplier;

/** The server's databases, as a session in one of them sees them. */
public interface Server {
    /** Whether the session's database has no catalog yet, which nothing may look into until {@link #wake}. */
    boolean isDormant();

    /** Whether a statement needs no catalog in a dormant database. */
    boolean leavesDormant(ParsedStatement statement);

    /** Gives the session's database its catalog, if it has none. */
    void wake();

    /** Runs a statement while the proxy keeps its own connections out of a database that no other client uses. */
    String standingAside(String database, Supplier<String> statement);

    /** As the home last saw it. */
    boolean hasEncryptedColumns(String database);

    /** Runs CREATE DATABASE, and then expects the template's catalog in the new one. */
    String creating(String database, String template, Supplier<String> statement);

    /** Runs DROP DATABASE, and then forgets the database. */
    String dropping(String database, Supplier<String> statement);

    /** After a transaction that renamed databases, whether or not it committed. Takes their former names, by OID. */
    void followRenames(Map<Integer, String> former);
}
