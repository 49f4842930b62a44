package io.streamlog.examples.readings;

import io.streamlog.camel.StreamLogConstants;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.util.stream.Collectors;
import org.apache.camel.Exchange;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.spi.BrowsableEndpoint;
import org.jboss.logging.Logger;

/** The HTTP interface. Its methods block, so Quarkus runs them on worker threads. */
@Path("/")
@Produces(MediaType.TEXT_PLAIN)
public class ReadingResource {
    private static final Logger LOG = Logger.getLogger(ReadingResource.class);

    private final ProducerTemplate template;

    ReadingResource(ProducerTemplate template) {
        this.template = template;
    }

    /** Answers with the reading's offset once it is stored. */
    @POST
    @Path("readings")
    public Response accept(String text) {
        if (!text.strip().matches("-?\\d{1,4}")) {
            return answer(Response.Status.BAD_REQUEST, "Send whole degrees, such as 21.");
        }
        int degrees = Integer.parseInt(text.strip());
        Exchange sent = template.send(
                "stream-log:readings", exchange -> exchange.getMessage().setBody(degrees));
        if (sent.isFailed()) {
            LOG.error("A reading may not be stored", sent.getException());
            return answer(Response.Status.SERVICE_UNAVAILABLE, "The reading may not be stored. Send it again later.");
        }
        return answer(Response.Status.ACCEPTED, "offset " + sent.getMessage().getHeader(StreamLogConstants.OFFSET));
    }

    /** Lists the newest alerts. */
    @GET
    @Path("alerts")
    public String alerts() {
        return template
                .getCamelContext()
                .getEndpoint("stream-log:alerts?offset=-100", BrowsableEndpoint.class)
                .getExchanges()
                .stream()
                .map(alert -> alert.getMessage().getBody() + "\n")
                .collect(Collectors.joining());
    }

    private static Response answer(Response.Status status, String line) {
        return Response.status(status).entity(line + "\n").build();
    }
}
