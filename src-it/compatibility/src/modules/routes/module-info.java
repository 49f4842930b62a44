module example {
    requires io.streamlog.camel;
    requires camel.api;
    requires camel.core.model;
    requires camel.core.engine;

    // An automatic module cannot require these for itself.
    requires java.sql;
    requires org.slf4j;
}
