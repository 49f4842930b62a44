/** Carries attachments between exchanges and stored messages, if the application has camel-attachments. */
@NullMarked
package io.streamlog.camel.internal.attachments;

import org.jspecify.annotations.NullMarked;
