package dev.blindfold.server.execute;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.observe.Observer;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.planner.Planned;

/** An observer that also hears of plans. It is called on the session's thread, at moments when the connection is free. */
public interface PlanObserver extends Observer {
    PlanObserver DEAF = new PlanObserver() {};

    /** A client's statement over encrypted tables is about to run. */
    default void running(Planned planned) {}

    /** This request, which goes out among the proxy's own statements, does a client's work. */
    default void sending(Request request, Plan.Direct plan, Context context) {}
}
