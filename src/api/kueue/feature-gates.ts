// Berth has no feature gates. These are those of Kueue 0.19, by the value that describes what Berth does.
const words = (text: string): string[] => text.trim().split(/\s+/);

/** Both values are honoured. */
const SWITCHES = words('DisableWaitForPodsReady LocalQueueMetrics AdmissionFairSharing QuotaCheckStrategy');

/** They choose how Kueue's own code gets to the same result. */
const WITHOUT_EFFECT = words(`
  TLSOptions WorkloadRequestUseMergePatch RemoveFinalizersWithStrictPatch VectorizedResourceRequests
  SchedulingEquivalenceHashing SchedulerLongRequeueInterval TASAssignmentsEncodingByHostnamePrefix
  TASCacheNodeMatchResults TASCachingRemainingResources TASCacheTopologyTree
  KueueDRARejectWorkloadsWhenDRADisabled`);

const ON = words(`
  PartialAdmission FlavorFungibility FlavorFungibilityPreserveScanProgress PrioritySortingWithinCohort
  HierarchicalCohorts FairSharingPreemptWithinNominal FairSharingPrioritizeNonBorrowing ReclaimablePods
  ObjectRetentionPolicies AdmissionGatedBy FinishOrphanedWorkloads ManagedJobsNamespaceSelectorAlwaysRespected
  MetricForWorkloadCreationLatency MetricsForCohorts
  TopologyAwareScheduling TASProfileMixed TASFailedNodeReplacement TASFailedNodeReplacementFailFast
  TASReplaceNodeOnPodTermination TASReplaceNodeOnNodeTaints TASMultiLayerTopology TASHandleOverlappingFlavors
  TASRecomputeAssignmentWithinSchedulingCycle TASValidateWorkloadSliceSize SkipReassignmentForPodOwnedWorkloads
  KueueDRAIntegration KueueDRAIntegrationExtendedResource KueueDRAIntegrationPartitionableDevices
  PropagateBatchJobLabelsToWorkload SkipFinalizersForPodsSuspendedByParent AssignQueueLabelsForPods
  WorkloadIdentifierAnnotations DeferRayServiceFinalizationForRedisCleanup SkipAncestorCheckForDeletedWorkloads
  WorkloadValidateResourcesAreNonNegative WorkloadValidationForPodSetMetadata PodIntegrationValidateGroupOwner
  ValidateRayAndSparkJobUpdates`);

const OFF = words(`
  MultiKueue MultiKueueAdaptersForCustomJobs MultiKueueAllowInsecureKubeconfigs MultiKueueKubeConfigPathValidation
  MultiKueueClusterProfile MultiKueueWaitForWorkloadAdmitted MultiKueueRedoAdmissionOnEvictionInWorker
  MultiKueueOrchestratedPreemption MultiKueueIncrementalDispatcherConfig MultiKueueManagerQuotaAutomation
  MultiKueueIncrementalDispatcherRespectConfigOrder MultiKueueRemoteSpecSync CleanupProvisioningRequestsOnEviction
  VisibilityOnDemand ElasticJobsViaWorkloadSlices ElasticJobsViaWorkloadSlicesWithTAS SparkApplicationIntegration
  LWSImmutableGroupSize ConcurrentAdmission PriorityBoost CustomMetricLabels ShortWorkloadNames FailureRecoveryPolicy
  TASReplaceNodeDueToNotReadyOverFixedTime TASBalancedPlacement TASRespectNodeAffinityPreferred
  KueueDRAIntegrationConsumableCapacity SchedulerTimestampPreemptionBuffer SchedulerLibraryIntegration
  FastQuotaReleaseInPodIntegration RejectUpdatesToCQWithInvalidOnFlavors WorkloadPriorityClassDefaulting
  UnadmittedWorkloadsObservability UnadmittedWorkloadsExplicitStatus PrioritizePreemptorWorkloads
  RecomputeAssignmentUponPreemptionTargetsOverlap`);

/** Why a gate cannot have this value, if it cannot. */
export function gateFault(name: string, value: boolean): string | undefined {
  if (ON.includes(name)) return value ? undefined : 'Berth cannot switch this off';
  if (OFF.includes(name)) return value ? 'Berth does not support this feature' : undefined;
  return SWITCHES.includes(name) || WITHOUT_EFFECT.includes(name)
    ? undefined
    : 'is not a feature gate of Kueue 0.19';
}
