// Berth has no feature gates. These are those of Kueue 0.19, by the value that describes what Berth does.
const words = (text: string): string[] => text.trim().split(/\s+/);

/** Both values are honoured. */
const SWITCHES = words('DisableWaitForPodsReady LocalQueueMetrics AdmissionFairSharing QuotaCheckStrategy');

/** They tune Kueue's own code, or work around a fault that Berth's cannot have. */
const WITHOUT_EFFECT = words(`
  TLSOptions WorkloadRequestUseMergePatch RemoveFinalizersWithStrictPatch VectorizedResourceRequests
  SchedulingEquivalenceHashing SchedulerLongRequeueInterval TASAssignmentsEncodingByHostnamePrefix
  TASCacheNodeMatchResults TASCachingRemainingResources TASCacheTopologyTree KueueDRARejectWorkloadsWhenDRADisabled
  FlavorFungibilityPreserveScanProgress PrioritizePreemptorWorkloads RecomputeAssignmentUponPreemptionTargetsOverlap
  CleanupProvisioningRequestsOnEviction LWSImmutableGroupSize`);

const ON = words(`
  PartialAdmission FlavorFungibility PrioritySortingWithinCohort HierarchicalCohorts FairSharingPreemptWithinNominal
  FairSharingPrioritizeNonBorrowing ReclaimablePods ObjectRetentionPolicies AdmissionGatedBy FinishOrphanedWorkloads
  ManagedJobsNamespaceSelectorAlwaysRespected MetricForWorkloadCreationLatency MetricsForCohorts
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
  MultiKueueIncrementalDispatcherRespectConfigOrder MultiKueueRemoteSpecSync VisibilityOnDemand
  ElasticJobsViaWorkloadSlices ElasticJobsViaWorkloadSlicesWithTAS SparkApplicationIntegration ConcurrentAdmission
  PriorityBoost CustomMetricLabels ShortWorkloadNames FailureRecoveryPolicy TASReplaceNodeDueToNotReadyOverFixedTime
  TASBalancedPlacement TASRespectNodeAffinityPreferred KueueDRAIntegrationConsumableCapacity
  SchedulerTimestampPreemptionBuffer SchedulerLibraryIntegration FastQuotaReleaseInPodIntegration
  RejectUpdatesToCQWithInvalidOnFlavors WorkloadPriorityClassDefaulting UnadmittedWorkloadsObservability
  UnadmittedWorkloadsExplicitStatus`);

/** Why a gate cannot have this value, if it cannot. */
export function gateFault(name: string, value: boolean): string | undefined {
  if (ON.includes(name)) return value ? undefined : 'Berth cannot switch this off';
  if (OFF.includes(name)) return value ? 'Berth does not support this feature' : undefined;
  return SWITCHES.includes(name) || WITHOUT_EFFECT.includes(name)
    ? undefined
    : 'is not a feature gate of Kueue 0.19';
}
