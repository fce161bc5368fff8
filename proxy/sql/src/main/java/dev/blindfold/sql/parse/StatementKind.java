package dev.blindfold.sql.parse;

/** What a statement asks of a session. */
public enum StatementKind {
    SELECT,
    INSERT,
    UPDATE,
    DELETE,
    MERGE,
    TRANSACTION,
    SET,
    SHOW,
    PREPARE,
    EXECUTE,
    DEALLOCATE,
    DECLARE,
    FETCH,
    CLOSE,
    EXPLAIN,
    CALL,
    DISCARD,
    COPY,
    DO,
    SET_CONSTRAINTS,
    TRUNCATE,
    CREATE_TABLE_AS,
    /** LISTEN, NOTIFY, LOCK and the like, which neither read nor define anything. */
    SIGNAL,
    OTHER;

    static StatementKind of(Node statement) {
        return switch (statement.type()) {
            case "SelectStmt" -> SELECT;
            case "InsertStmt" -> INSERT;
            case "UpdateStmt" -> UPDATE;
            case "DeleteStmt" -> DELETE;
            case "MergeStmt" -> MERGE;
            case "TransactionStmt" -> TRANSACTION;
            case "VariableSetStmt" -> SET;
            case "VariableShowStmt" -> SHOW;
            case "PrepareStmt" -> PREPARE;
            case "ExecuteStmt" -> EXECUTE;
            case "DeallocateStmt" -> DEALLOCATE;
            case "DeclareCursorStmt" -> DECLARE;
            case "FetchStmt" -> FETCH;
            case "ClosePortalStmt" -> CLOSE;
            case "ExplainStmt" -> EXPLAIN;
            case "CallStmt" -> CALL;
            case "DiscardStmt" -> DISCARD;
            case "CopyStmt" -> COPY;
            case "ConstraintsSetStmt" -> SET_CONSTRAINTS;
            case "TruncateStmt" -> TRUNCATE;
            case "DoStmt" -> DO;
            case "CreateTableAsStmt" -> CREATE_TABLE_AS;
            case "ListenStmt", "UnlistenStmt", "NotifyStmt", "LockStmt", "CheckPointStmt" -> SIGNAL;
            default -> OTHER;
        };
    }
}
