module example {
    requires io.streamlog;

    // An automatic module cannot require these for itself.
    requires java.sql;
    requires org.slf4j;
}
