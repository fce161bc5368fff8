package dev.blindfold.server.session;

import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Descriptions;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A prepared statement. It keeps its source, because a label or other DDL can change what has to be done for it. */
final class Prepared {
    private record Translation(
            Command.Piped command,
            byte[] returned,
            @Nullable Formats formats,
            byte[] shown) {}

    private final String name;
    private Compiled compiled;
    private @Nullable List<Description.Field> promised;

    /** Weak, so that an idle statement does not keep what is known of an old schema. */
    private WeakReference<Object> schema = new WeakReference<>(null);

    /** The latest, since libpq asks for a description with every run. */
    private @Nullable Translation translation;

    Prepared(String name, Compiled compiled) {
        this.name = name;
        this.compiled = compiled;
    }

    /** Stands in for the statement of a portal that the protocol did not bind. */
    static Prepared standIn(Command command) {
        return new Prepared("", new Compiled(ParsedStatement.EMPTY, List.of(), command));
    }

    String name() {
        return name;
    }

    ParsedStatement source() {
        return compiled.source().get();
    }

    /** Roughly the memory that it takes. */
    long weight() {
        return SessionQuota.weight(source());
    }

    List<SqlType> declared() {
        return compiled.declared();
    }

    Command command() {
        return compiled.command();
    }

    void replace(Command changed) {
        compiled = compiled.with(changed);
    }

    /** Whether its parameters stand for the client's literals, so that the client knows of none. */
    boolean hidesParameters() {
        return !compiled.literals().isEmpty();
    }

    /** The client's Bind, with the literals as parameters if that is what they have become. */
    Bind complete(Bind bind) {
        if (!hidesParameters()) {
            return bind;
        }
        Portals.requireCount(bind, List.of());
        return new Bind(bind.portal(), bind.statement(), compiled.literals(), bind.results());
    }

    /** The outputs that the client has been told of, which it may rely on from then on. */
    @Nullable
    List<Description.Field> promised() {
        return promised;
    }

    /** Whether its outputs were last known to hold under this version of the schema. */
    boolean holdsUnder(Object version) {
        return schema.refersTo(version);
    }

    void heldUnder(Object version) {
        schema = new WeakReference<>(version);
    }

    /** The client's RowDescription for the database's, which is thereby promised. Only a portal has formats. */
    @SuppressWarnings("ReferenceEquality") // Planning again makes a new command.
    Message translate(Command.Piped piped, Message returned, @Nullable Formats formats) {
        Translation last = translation;
        if (last == null
                || last.command() != piped
                || !Arrays.equals(last.returned(), returned.body())
                || !Objects.equals(last.formats(), formats)) {
            List<Description.Field> fields = piped.plan().fields(Descriptions.readFields(returned));
            promised = fields;
            Message shown = formats == null
                    ? Descriptions.ofFields(fields, Formats.TEXT)
                    : Descriptions.ofFields(piped.planned().inPortal(fields), formats);
            last = new Translation(piped, returned.body(), formats, shown.body());
            translation = last;
        }
        return new Message('T', last.shown());
    }

    void promise(List<Description.Field> fields) {
        promised = fields;
    }
}
