package io.streamlog.kafka.internal.group;

import io.streamlog.StreamLogException;
import io.streamlog.internal.engine.ConsumerReport;
import io.streamlog.internal.engine.ConsumerReport.Instance;
import io.streamlog.kafka.internal.cluster.KafkaCluster;
import io.streamlog.kafka.internal.cluster.KafkaErrors;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;

/** Tells what a group's members are doing, from their assignments and the {@link StatusWord}s of their commits. */
final class GroupReports {
    private GroupReports() {}

    static Collection<MemberDescription> membersOf(KafkaCluster cluster, String group) {
        try {
            ConsumerGroupDescription description = cluster.call(
                    "describe the group '" + group + "'",
                    admin -> admin.describeConsumerGroups(List.of(group))
                            .describedGroups()
                            .get(group));
            return description.members();
        } catch (StreamLogException e) {
            if (KafkaErrors.is(e, GroupIdNotFoundException.class)) {
                return List.of();
            }
            throw e;
        }
    }

    static String hostOf(MemberDescription member) {
        return member.host().replace("/", "");
    }

    static List<Instance> of(KafkaCluster cluster, String group) {
        Collection<MemberDescription> members = membersOf(cluster, group);
        Map<TopicPartition, OffsetAndMetadata> unassigned = new HashMap<>(cluster.call(
                "read the positions of the group '" + group + "'",
                admin -> admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata()));
        List<Instance> instances = new ArrayList<>();
        for (MemberDescription member : members) {
            List<OffsetAndMetadata> commits = member.assignment().topicPartitions().stream()
                    .map(unassigned::remove)
                    .toList();
            ConsumerReport report = reportsOf(commits, true)
                    .min(Comparator.comparing(ConsumerReport::state))
                    .orElse(commits.isEmpty() ? ConsumerReport.STANDBY : ConsumerReport.RUNNING);
            instances.add(new Instance("a process on host " + hostOf(member), report));
        }
        // Only a failure outlasts its member, until the partition's next holder commits.
        reportsOf(unassigned.values(), false)
                .filter(report -> report.state() == ConsumerReport.State.FAILED)
                .distinct()
                .forEach(report -> instances.add(new Instance(null, report)));
        return instances;
    }

    private static Stream<ConsumerReport> reportsOf(Collection<OffsetAndMetadata> commits, boolean holds) {
        return commits.stream()
                .filter(Objects::nonNull)
                .map(commit -> StatusWord.parse(CommitFormat.decode(commit).status(), holds));
    }
}
